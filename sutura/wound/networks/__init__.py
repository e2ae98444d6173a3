"""Two networks that say where a surface is wounded.

| Network       | Reads            | Is                                                      |
|---------------|------------------|---------------------------------------------------------|
| `u_net`       | `pyramid`        | The one that is shipped. NumPy is enough to run it      |
| `two_streams` | `triangle_graph` | The paper's, for those who train it. It needs PyTorch   |
"""

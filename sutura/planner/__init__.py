"""`sutura plan`: a page in the browser on which to lay out a flap or aim needles, and solve.

It has no physics. The page, in `static/`, holds each plan as the parameters of a case file.

| File               | Job                                                                  |
|--------------------|----------------------------------------------------------------------|
| `server`           | Answers the page, and no other                                       |
| `workspace`        | The files that the page may read and write                           |
| `plans`            | A plan's model, and its parameters and results as the page lists them |
| `flaps`, `needles` | What the page draws of each procedure                                |
| `solving`          | The process in which plans are solved                                |
| `studies`          | Studies of a plan, run by `sutura study`                             |
"""

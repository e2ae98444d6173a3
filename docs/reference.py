"""An MkDocs hook that writes each installed model's declarations into the reference page."""

import pandas as pd

from sutura.catalogue import installed, load_model
from sutura.cli.listing import model_tables, summary_of


def on_page_markdown(markdown, **_):
    if "<!-- models -->" not in markdown:
        return markdown
    parts = []
    for name in sorted(installed()):
        model = load_model(name)
        parts += [f"### `{name}`", summary_of(model)]
        for header, rows in model_tables(model):
            parts.append(
                pd.DataFrame(rows, columns=header)
                .to_html(index=False, border=0, justify="left")
                .replace(' class="dataframe"', "")
            )
        parts += model.caveats
    return markdown.replace("<!-- models -->", "\n\n".join(parts))

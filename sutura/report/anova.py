"""Analysis of variance."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from sutura.plotting.style import legend, literal, name_axes, panels
from sutura.report.document import Picture, Section, Table, number, percent


def anova_section(found: Mapping[str, Mapping[str, pd.DataFrame]]) -> Section:
    tables, pictures = [], []
    for name, by_source in found.items():
        terms = by_source["runs"].sort_values("share", ascending=False).index[:15]
        rows = [
            [term]
            + [
                cell
                for table in by_source.values()
                for cell in (percent(table.at[term, "share"]), number(table.at[term, "p"], 2))
            ]
            for term in terms
        ]
        header = ["Term", "Share, runs", "p, runs", "Share, surrogate", "p, surrogate"]
        tables.append(Table(f"Analysis of variance of {name}: the largest terms.", header, rows))
        figure, (ax,) = panels(1, width=6, height=1.2 + 0.27 * len(terms))
        for shift, (source, table) in zip((-0.2, 0.2), by_source.items(), strict=True):
            ax.barh(np.arange(len(terms)) + shift, table.loc[terms, "share"], 0.4, label=source)
        ax.set_yticks(range(len(terms)), map(literal, terms))
        ax.invert_yaxis()
        name_axes(ax, "share of the sum of squares", title=name)
        legend(ax)
        pictures.append(Picture(f"anova-{name}", figure, f"The largest terms for {name}."))
    paragraph = (
        "A linear model with pairwise interactions, fitted to the runs and to the surrogate's "
        "leave-one-out predictions of them. Of an array, the mean is analysed. It sees only "
        "straight-line effects: an input whose effect is curved or periodic can show as none."
    )
    return Section("Analysis of variance", [paragraph], tables, pictures)

"""What the words in a report mean. Each section explains those that it uses."""

import re
from collections.abc import Iterable, Mapping

STATISTICAL_TERMS = {
    "surrogate": "A fast stand-in for the model, learnt from its runs",
    "scenario": "One possible set of the uncertain inputs, such as one patient's tissue",
    "expected": "The average over all scenarios",
    "CVaR": "The average over the worst few scenarios",
    "worst case": "The highest that any inputs within their ranges give",
    "95% interval": "A range that holds the true figure 95 times in 100",
    "sd": "Standard deviation: how far a value usually lies from the average",
    "variance": "How much an output varies: the square of its standard deviation",
    "quantile": "The value that a given share of scenarios lies under. The 50% one is the median",
    "density": "How often each value occurs. A higher curve means more often",
    "interaction": "What two inputs do together, beyond what each does alone",
    "posterior": "What is known of the inputs once the measurements are taken into account",
    "prior": "What was known of them before",
    "coverage": "How often an interval held the true value in tests",
    "component": "One of the few patterns, or modes, that add up to a curve or a field",
    "L2": "The size of a whole curve or field: the root of its sum of squares",
    "residual": "The true value less the predicted one",
    "mesh": "The small cells into which the solver divides the tissue",
}


def terms_in(texts: Iterable[object], glossary: Mapping[str, str]) -> dict[str, str]:
    """The entries that some texts use and do not themselves explain, in the order of first use."""
    whole = "\n".join(map(str, texts))
    places = {}
    for term, meaning in glossary.items():
        found = re.search(rf"(?<!\w){re.escape(term)}s?(?!\w)", whole)
        if found and meaning and meaning not in whole:
            places[term] = found.start()
    return {term: glossary[term] for term in sorted(places, key=places.__getitem__)}

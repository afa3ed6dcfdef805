"""Medians, spread and ratios, as a Markdown table and a chart."""

from collections.abc import Iterator
from statistics import median

# What was measured, of whom, and the figure. Less is better, unless the name ends in "/s".
Figures = Iterator[tuple[str, str, float]]
Results = dict[str, dict[str, list[float]]]

CHARTED = [
    "Drain 100,000 webhooks, /s",
    "Orders over 1,000 products, /s",
    "Orders of one product, /s",
]


def number(value: float) -> str:
    return f"{float(f'{value:.3g}'):,.0f}" if value >= 100 else f"{value:.3g}"


def spread(values: list[float]) -> str:
    return number(median(values)) + (
        f" ({number(min(values))} to {number(max(values))})" if len(values) > 1 else ""
    )


def table(results: Results) -> str:
    lines = ["| Work | outboxd | Peers | Times better than the best peer |", "|---|---|---|---|"]
    for work, figures in results.items():
        ours, peers = (
            figures["outboxd"],
            {name: values for name, values in figures.items() if name != "outboxd"},
        )
        ratios = [
            (median(ours) / median(values)) ** (1 if work.endswith("/s") else -1)
            for values in peers.values()
        ]
        others = "; ".join(f"{name} {spread(values)}" for name, values in peers.items())
        lines.append(
            f"| {work} | {spread(ours)} | {others} | {f'{min(ratios):.2f}' if ratios else ''} |"
        )
    return "\n".join(lines)


def chart(results: Results) -> str:
    parts, top = [], 8
    for work in CHARTED:
        medians = sorted(
            ((median(values), name) for name, values in results[work].items()), reverse=True
        )
        parts.append(f'<text x="12" y="{top + 18}" font-weight="bold">{work}</text>')
        for value, name in medians:
            top, width, colour = (
                top + 26,
                440 * value / medians[0][0],
                "#2563eb" if name == "outboxd" else "#9ca3af",
            )
            parts.append(f'<text x="132" y="{top + 16}" text-anchor="end">{name}</text>')
            parts.append(
                f'<rect x="140" y="{top + 2}" width="{width:.0f}" height="20" fill="{colour}"/>'
            )
            parts.append(f'<text x="{148 + width:.0f}" y="{top + 16}">{number(value)}</text>')
        top += 38
    style = f'width="660" height="{top}" font-family="sans-serif" font-size="14"'
    head = f'<svg xmlns="http://www.w3.org/2000/svg" {style}>'
    return "\n".join([head, '<rect width="100%" height="100%" fill="white"/>', *parts, "</svg>\n"])

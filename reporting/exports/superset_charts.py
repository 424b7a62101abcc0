"""Turn a chart of superset.toml into the settings of one of Superset's tables, bars or lines."""

import json
from typing import Any

Keys = dict[str, Any]

_COUNTS = {"n", "n_asked", "run_id", "computed", "answers"}


def chart_settings(chart: Keys, dataset: Keys) -> Keys:
    """Return a chart's `params`."""
    only = [chart["only"]] if "only" in chart else []
    kept = [{"expressionType": "SQL", "clause": "WHERE", "sqlExpression": sql} for sql in only]
    shown = _plot(chart) if "plot" in chart else _table(chart, dataset)
    return shown | {"adhoc_filters": kept, "row_limit": 10_000}


def _table(chart: Keys, dataset: Keys) -> Keys:
    columns, metrics = chart["columns"], chart.get("metrics", [])
    numbers = [name for name in [*columns, *metrics] if name in [*dataset["numbers"], *metrics]]
    formats = {n: ",d" if n in _COUNTS else ",.4f" if "cost" in n else ",.3f" for n in numbers}
    keys: Keys = {"viz_type": "table", "show_cell_bars": False, "include_search": True}
    keys["column_config"] = {name: {"d3NumberFormat": each} for name, each in formats.items()}
    keys["allow_render_html"] = False  # an item, a reply or a server's error is text
    if metrics:
        return keys | {"query_mode": "aggregate", "groupby": columns, "metrics": metrics}
    order = [json.dumps([name.lstrip("-"), not name.startswith("-")]) for name in chart["order"]]
    return keys | {"query_mode": "raw", "all_columns": columns, "order_by_cols": order}


def _plot(chart: Keys) -> Keys:
    along, measured = chart["axes"]
    keys = {"x_axis": chart["along"], "metrics": [chart["metric"]], "groupby": [chart["colour"]]}
    keys |= {"x_axis_title": along, "y_axis_title": measured, "y_axis_format": ",.2f"}
    keys |= {"show_legend": True, "legendType": "scroll", "truncate_metric": True}
    keys |= {"y_axis_title_position": "Left", "x_axis_title_margin": 40, "y_axis_title_margin": 50}
    if chart["plot"] == "lines":
        times = {"time_grain_sqla": None, "x_axis_time_format": "%Y-%m-%d %H:%M"}
        return keys | times | {"viz_type": "echarts_timeseries_line", "markerEnabled": True}
    labels = {"xAxisLabelInterval": "0", "x_axis_sort_asc": False, "x_axis_sort": "name"}
    # Beside the axis, its title would cross long labels.
    labels["echart_options"] = "{ yAxis: { nameLocation: 'end', nameGap: 10 } }"
    bars = {"viz_type": "echarts_timeseries_bar", "orientation": "horizontal", "show_value": True}
    return keys | labels | bars

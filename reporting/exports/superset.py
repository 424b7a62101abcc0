"""A dashboard in the format that Apache Superset imports. Its charts are in superset.toml."""

import json
import tomllib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any
from zipfile import ZipFile

from sqlalchemy import URL, make_url

from lake.errors import UserError
from lake.writes import content_id
from reporting.exports.superset_charts import Keys, chart_settings

_MASK = "XXXXXXXXXX"
"""What stands in place of the password, for which Superset then asks."""
_FILTERS = {"study": "Study", "dataset": "Data set", "question": "Question"}
_TYPES = {"texts": "TEXT", "numbers": "DOUBLE PRECISION", "flags": "BOOLEAN", "times": "TIMESTAMP"}
_HEADINGS = {"who": "rater", "place": "question and condition"}
_WHOLE_WIDTH = 12

_Ids = Callable[..., str]


def write_dashboard(url: str, file: Path, *, force: bool = False) -> None:
    """Write the dashboard's ZIP file for the database at `url`, without its password."""
    try:
        with ZipFile(file, "w" if force else "x") as bundle:
            for name, keys in _files(make_url(url).set(password=_MASK)):
                bundle.writestr(f"genlake/{name}.yaml", json.dumps({"version": "1.0.0", **keys}))
    except FileExistsError:
        raise UserError(f"{file}: exists. Add --force to replace it") from None
    except OSError as error:
        raise UserError(f"{file}: {error.strerror}") from None


def _files(url: URL) -> Iterator[tuple[str, Keys]]:
    design = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
    address = url.render_as_string(hide_password=False)
    # An import replaces only the dashboard, and keeps whatever else has an id that it knows. So
    # another address or design gets new ids, and new names too, which must not repeat.
    version = content_id(address, design)

    def ids(*names: str) -> str:
        return str(content_id("Superset", version, *names))

    yield "metadata", {"type": "Dashboard", "timestamp": "2026-01-01T00:00:00+00:00"}
    name = f"genlake at {url.host}:{url.port or 5432} ({version.hex[:6]})"
    database = {"database_name": name, "sqlalchemy_uri": address, "uuid": ids("database")}
    yield "databases/genlake", database | {"expose_in_sqllab": True, "extra": {}}
    for name, dataset in design["datasets"].items():
        named = {"table_name": f"genlake_{name}_{version.hex[:6]}", "uuid": ids(name)}
        yield f"datasets/genlake/{name}", named | _dataset(dataset, design["parts"], ids)
    for number, chart in enumerate(design["charts"]):
        keys = chart_settings(chart, design["datasets"][chart["dataset"]])
        named = {"slice_name": chart["title"], "uuid": ids("chart", chart["title"])}
        shown = {"viz_type": keys["viz_type"], "params": keys}
        yield f"charts/chart_{number}", named | shown | {"dataset_uuid": ids(chart["dataset"])}
    yield "dashboards/genlake", _dashboard(design, ids)


def _dataset(dataset: Keys, parts: dict[str, str], ids: _Ids) -> Keys:
    columns = (
        {"column_name": column, "type": kind, "is_dttm": key == "times"}
        | {"verbose_name": _HEADINGS.get(column), "groupby": True, "filterable": True}
        for key, kind in _TYPES.items()
        for column in dataset.get(key, [])
    )
    return {
        "schema": "report",
        "sql": dataset["sql"].format(**parts),
        "database_uuid": ids("database"),
        "columns": list(columns),
        "metrics": [{"metric_name": k, "expression": sql} for k, sql in dataset["metrics"].items()],
    }


def _dashboard(design: Keys, ids: _Ids) -> Keys:
    position: Keys = {"DASHBOARD_VERSION_KEY": "v2"}

    def place(key: str, parents: list[str], **meta: object) -> None:
        kind = key.replace("_", "-").partition("-")[0]
        position[key] = {"id": key, "type": kind, "parents": parents, "children": [], "meta": meta}
        for parent in parents[-1:]:
            position[parent]["children"].append(key)

    place("ROOT_ID", [])
    place("GRID_ID", ["ROOT_ID"])
    cells: list[tuple[str, Keys]] = [("MARKDOWN-note", {"code": design["note"], "height": 9})]
    for number, chart in enumerate(design["charts"], 1):
        sizes = {key: chart[key] for key in ("width", "height") if key in chart}
        named = {"chartId": number, "uuid": ids("chart", chart["title"])}
        cells.append((f"CHART-{number}", named | sizes))
    filled = 0
    for key, meta in cells:
        row, sized = f"ROW-{filled // _WHOLE_WIDTH}", {"width": _WHOLE_WIDTH, "height": 55} | meta
        if row not in position:
            place(row, ["ROOT_ID", "GRID_ID"], background="BACKGROUND_TRANSPARENT")
        place(key, ["ROOT_ID", "GRID_ID", row], **sized)
        filled += sized["width"]
    return {
        "dashboard_title": "genlake",
        "slug": "genlake",
        "published": True,
        "uuid": str(content_id("Superset", "dashboard")),
        "position": position,
        "metadata": {
            "native_filter_configuration": [_filter(column, ids) for column in _FILTERS],
            "label_colors": {"people": "#333333"},
            "color_scheme": "d3Category10",
        },
    }


def _filter(column: str, ids: _Ids) -> Keys:
    """Return the filter of studies, which opens on the latest, or one that may narrow a study."""
    before: list[str] = list(_FILTERS)[: list(_FILTERS).index(column)]
    is_study = not before
    controls: dict[str, Any] = {"enableEmptyFilter": is_study, "defaultToFirstItem": is_study}
    return {
        "id": f"NATIVE_FILTER-{column}",
        "name": _FILTERS[column],
        "type": "NATIVE_FILTER",
        "filterType": "filter_select",
        "targets": [{"column": {"name": column}, "datasetUuid": ids("choices")}],
        "controlValues": controls | {"multiSelect": not is_study, "sortAscending": not is_study},
        **({"requiredFirst": True, "sortMetric": "latest"} if is_study else {}),
        "defaultDataMask": {"extraFormData": {}, "filterState": {}, "ownState": {}},
        "cascadeParentIds": [f"NATIVE_FILTER-{name}" for name in before],
        "scope": {"rootPath": ["ROOT_ID"], "excluded": []},
    }

"""Tables are published in slices, and a model is fitted only when its input has changed."""

import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow
import pytest
from pandera.errors import SchemaErrors

from trainrank.database import connect
from trainrank.models.declaration import Model
from trainrank.schemas.columns import NUMBER, TEXT, column, table, to_arrow
from trainrank.schemas.marts import MODEL_INPUTS
from trainrank.validation import conform_slices, conform_to_arrow
from trainrank.warehouse.export import write_arrow
from trainrank.warehouse.publications import Publication
from trainrank.warehouse.refits import digests_of, refit

COLUMNS = {"name": column(TEXT, "A name."), "size": column(NUMBER, "A size.")}
SIZES = table("sizes", "One row per name.", COLUMNS, key=["name"])


def sliced(names, rows_each):
    rows = pyarrow.table({"name": list(names), "size": [1.0] * len(names)})
    return conform_slices(SIZES, rows.to_batches(rows_each))


@pytest.mark.parametrize("names", ["", "a", "abcde"])
@pytest.mark.parametrize("rows_each", [1, 2, 9])
def test_slices_hold_each_row_once(names, rows_each):
    assert pyarrow.concat_tables(sliced(names, rows_each))["name"].to_pylist() == list(names)


def test_a_key_that_repeats_across_two_slices_raises():
    with pytest.raises(SchemaErrors):
        list(sliced("abbc", 2))


def test_what_lies_behind_a_null_does_not_reach_the_file(tmp_path):
    def written(hidden):
        sizes = pd.arrays.FloatingArray(np.array([1, hidden]), np.array([False, True]))
        rows = to_arrow(SIZES, pd.DataFrame({"name": ["a", "b"], "size": sizes}))
        assert rows["size"].to_pylist() == [1, None]
        return write_arrow(tmp_path, SIZES, [rows])

    assert written(2.0) == written(3.0)


def test_a_whole_model_is_fitted_only_for_other_rows_or_other_columns(tmp_path):
    fits, store = [], connect(":memory:")
    store.execute("create table given as select 'a' as name, 1.0::double as size")

    def fit(rows):
        fits.append(len(rows))
        return {"sizes": rows}

    def publish(model, previous):
        digests = digests_of(model, store, {})
        fitted = refit(model, digests, lambda name: store.table(name).df(), {}, previous)
        parts = [{"model": "m", "part": p, "digest": d} for p, d in fitted.digests.items()]
        (folder := tmp_path / str(len(list(tmp_path.iterdir())))).mkdir()
        files = {
            "sizes.arrow": write_arrow(folder, model.outputs[0], [fitted.tables["sizes"]]),
            "model_inputs.arrow": write_arrow(
                folder, MODEL_INPUTS, [conform_to_arrow(MODEL_INPUTS, parts)]
            ),
        }
        manifest = dict.fromkeys(["fingerprint", "inputs", "versions"]) | {"files": files}
        (folder / "manifest.json").write_text(json.dumps(manifest))
        return Publication(folder)

    model = Model("m", ("given",), (SIZES,), fit, version="1")
    second = publish(model, publish(model, None))
    assert (fits, second.read_arrow("sizes")["name"].to_pylist()) == ([1], ["a"])
    store.execute("insert into given values ('b', 2)")
    third = publish(model, second)
    narrower = table("sizes", "One row per name.", {"name": COLUMNS["name"]})
    publish(replace(model, outputs=(narrower,)), third)
    assert fits == [1, 2, 2]


def test_declaring_the_sources_loads_no_library_of_tables():
    program = (
        "import sys; from trainrank.sources.declaration import registered_sources as found;"
        " found(); print({'numpy', 'pandas', 'pandera', 'pyarrow'} & {*sys.modules})"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "set()\n"

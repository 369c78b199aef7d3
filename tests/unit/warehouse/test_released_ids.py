"""Files that a release read get the ids that it gave them."""

from tests.inhouse import write
from tests.rounds import small_round


def test_the_same_files_get_the_released_ids(home, source, tables):
    small_round(source, results=1)
    runs = "model,gpu,tokens/s,power_cap,note\nw,8xH100,0.1,700,é\nw,8xH100,2e9,350.5,\n"
    write(home.inbox / "runs.csv", runs)
    write(home.inbox / "runs.csv.options.toml", "[set]\nconfirmed = true\n")
    made = tables()
    assert {*made["results"].result_id, *made["runs"].run_id, *made["power_sweeps"].sweep_id} == {
        *("4feeb747", "5.1-e06885b828", *(f"5.1-e06885b828/result_{n}.txt" for n in range(3))),
        *("inhouse-06031f16baef1a82", "inhouse-648f076eeba960a6"),
        *("inhouse-86afc5d2547e04bd", "inhouse-fbe5722d6a83bc41"),
    }

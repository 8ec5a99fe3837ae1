"""`sql`, its virtual tables, and the queries of the docs."""
import csv
import io
import json
import re

import pytest

import support


@pytest.fixture(scope="module")
def ledger(tmp_path_factory):
    folder = tmp_path_factory.mktemp("ledger")
    program = support.build("ledger.c", f"-I{support.ROOT}", output=folder / "ledger")
    return support.record(program, output=folder / "ledger.db")


def rows(recording, sql, *flags):
    output = support.tool("sql", "--format", "json", *flags, recording, sql).stdout
    return [tuple(row.values()) for row in json.loads(output)]


def examples(page):
    found = re.findall(r"```sql\n(.*?)```", (support.ROOT / "docs/reference" / page).read_text(), re.S)
    assert found
    return found


@pytest.mark.parametrize("sql", examples("database.md"))
def test_the_formats_examples_run_in_stock_sqlite(ledger, sql):
    stock = [tuple(row.values()) for row in json.loads(support.run("sqlite3", "-json", ledger, sql).stdout)]
    assert stock and stock == rows(ledger, sql)


@pytest.mark.parametrize("sql", examples("sql.md"))
def test_the_commands_examples_run(ledger, sql):
    assert rows(ledger, sql)


def test_the_virtual_tables_add_up_to_the_run(ledger):
    totals = rows(ledger, "SELECT allocations, allocated, temporary, unfreed FROM run")
    assert totals == rows(ledger, "SELECT sum(allocations), sum(allocated), sum(temporary), sum(unfreed) FROM stacks")
    assert totals == rows(ledger, "SELECT count(DISTINCT id), sum(size), sum(temporary),"
                                  " sum(size) FILTER (WHERE freed_time IS NULL) FROM allocations")
    by_stack = rows(ledger, "SELECT folded, sum(lost) FROM stacks WHERE lost GROUP BY 1")
    assert {tuple(stack.split(";")): value for stack, value in by_stack} == support.folded(ledger, "lost")


def test_blocks_join_their_frames_and_threads(ledger):
    assert rows(ledger, "SELECT size, name, function FROM allocations JOIN threads ON threads.id = thread"
                        " JOIN stack_frames USING (stack) WHERE size = 7000 AND depth = 0") == [
        (7000, "helper", "help")]
    assert rows(ledger, "SELECT count(*), min(freed_time - time) > 50000 FROM allocations"
                        " WHERE site = 'pool_take'") == [(4, 1)]


def test_filters_narrow_the_virtual_tables(ledger):
    assert rows(ledger, "SELECT size FROM allocations", "--thread", "helper") == [(7000,)]
    assert rows(ledger, "SELECT site FROM stacks", "--function", "burst", "--wrapper", "pool_take") == [("burst",)]
    assert "narrow only" in support.tool("sql", "--thread", "helper", ledger, "SELECT peak FROM run").stderr


def test_formats(ledger):
    sql = "-- a comment\nSELECT 'a,\"b\"' || char(10) AS text, 1.5 AS x, NULL AS x, x'00ff' AS blob"
    assert list(csv.reader(io.StringIO(support.tool("sql", "--format", "csv", ledger, sql).stdout))) == [
        ["text", "x", "x", "blob"], ['a,"b"\n', "1.5", "", "00ff"]]
    assert rows(ledger, sql) == [('a,"b"\n', 1.5, None, "00ff")]
    assert support.tool("sql", ledger, "SELECT 1 AS number, 'a' AS b UNION SELECT 100, 'c'").stdout == (
        "number  b\n     1  a\n   100  c\n")
    assert rows(ledger, "SELECT 1 WHERE 0") == []


@pytest.mark.parametrize("sql, message", [
    ("DELETE FROM run", "read-only"), ("VACUUM INTO 'copy.db'", "read-only"),
    ("ATTACH 'new.db' AS new", "read-only"), ("SELECT 1; SELECT 2", "one statement"), (" ", "empty"),
    ("SELECT * FROM blocks", "no such table: blocks"), ("SELEC 1", "syntax error")])
def test_only_a_query_runs(ledger, tmp_path, sql, message):
    before = ledger.read_bytes()
    assert message in support.tool("sql", ledger, sql, status=2).stderr
    assert ledger.read_bytes() == before and not list(tmp_path.iterdir())


@pytest.mark.parametrize("formula", ["=1+1", "+1", "-1+1", "@SUM(1)", "  =1", "\n=1", "＝1", '=f("a",1)'])
def test_csv_stays_text(ledger, formula):
    name = formula.replace('"', '""')
    output = support.tool("sql", "--format", "csv", ledger, f"SELECT '{formula}' AS \"{name}\", -5 AS n").stdout
    assert list(csv.reader(io.StringIO(output))) == [["'" + formula, "n"], ["'" + formula, "-5"]]


@pytest.mark.parametrize("form", ["table", "csv", "json"])
def test_no_format_passes_on_what_a_terminal_or_a_log_would_obey(ledger, form):
    text = "\x1b[2J\x07\r\t\x7f\x9b\u202e\u2028\U000e0041##[error]\n::error::x"
    output = support.tool("sql", "--format", form, ledger, f"SELECT '{text}' AS \"{text}\"").stdout
    assert output.isascii() and output.replace("\n", "").isprintable()
    assert "##[" not in output and not re.search(r"^\s*::", output, re.M)
    assert form != "json" or json.loads(output) == [{text: text}]

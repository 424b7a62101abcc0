"""Where the SQL prompt cuts what was typed into statements."""

from hypothesis import given
from hypothesis import strategies as st

from reporting.terminal.prompt import split_statements

PARTS = [
    "select 1",
    "'a;  \n''b'",
    r"e'\';'",
    '";"',
    "$x$ ; $$ $x$",
    "/* ;\n' */",
    "-- ;'\n",
    "a$b$",
]


@given(st.lists(st.lists(st.sampled_from(PARTS)).map(" ".join), min_size=1))
def test_only_a_bare_semicolon_ends_a_statement(statements):
    assert split_statements(";".join(statements)) == statements


def test_an_open_quotation_or_comment_is_left_for_the_next_line():
    for rest in (" select 'a;", " /* old;", " select $$;"):
        assert split_statements(f"select 1;{rest}") == ["select 1", rest]

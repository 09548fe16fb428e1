"""An edit changes one value of a JSON text, in the style of the rest."""

import json

from hypothesis import given
from hypothesis import strategies as st

from aiusagebar.system.json_text import JsonText

VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text('a"\\]},: \né', max_size=4),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text('a"}:', max_size=2), inner, max_size=3),
    max_leaves=8,
)
OBJECTS = st.dictionaries(st.text('a"}:', max_size=2), VALUES, max_size=4)
INDENTS = st.sampled_from([None, 0, 2, 4, "\t"])


@given(OBJECTS.filter(bool), VALUES, INDENTS, st.sampled_from(["\n", "\r\n"]))
def test_an_added_value_looks_as_if_the_files_writer_had_put_it_there(content, value, indent, newline):
    def written(whole):
        return json.dumps(whole, indent=indent, ensure_ascii=False).replace("\n", newline)

    text = JsonText(written(content))
    text.set(("new", "list", 0), value)
    assert text.text == written(content | {"new": {"list": [value]}})
    text.remove(("new",))
    assert text.text == written(content)


@given(OBJECTS.filter(bool), INDENTS, st.data())
def test_any_member_can_be_removed(content, indent, data):
    text, key = JsonText(json.dumps(content, indent=indent)), data.draw(st.sampled_from(list(content)))
    text.remove((key,))
    assert text.text == json.dumps({name: value for name, value in content.items() if name != key}, indent=indent)

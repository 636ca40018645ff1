"""The tables of docs/config.md are made from the schema. After changing a key, run this file to write them again."""

import re

from tests.support.commands import ROOT
from vista_cli.config.load import fields_of, section_of
from vista_cli.config.schema import Config

PAGE = ROOT / "docs" / "config.md"
TABLE = re.compile(r"(<!-- keys: (\w+) -->\n)(?:\|.*\n)*")


def rows(model, prefix=""):
    for name, field in fields_of(model).items():
        if field.description:
            default = {True: "on", False: "off"}[field.default] if isinstance(field.default, bool) else field.default
            shown = "" if default in (None, {}) or name == "name" or field.is_required() else f"`{default}`"
            yield f"| `{prefix}{name}` | {shown} | {field.description} |\n"
            yield from rows(inner, f"{name}.") if (inner := section_of(field.annotation)) else ()


def with_tables(page):
    def table(found):
        model = Config if found[2] == "top" else Config.model_fields[found[2]].annotation
        return f"{found[1]}| Key | Default | Meaning |\n|---|---|---|\n{''.join(rows(model))}"

    return TABLE.sub(table, page)


def test_the_reference_has_every_key_as_the_schema_gives_it():
    page = PAGE.read_text(encoding="utf-8")
    assert [section for _, section in TABLE.findall(page)] == ["top", "model", "agent", "limits", "branch"]
    assert page == with_tables(page)


if __name__ == "__main__":
    PAGE.write_text(with_tables(PAGE.read_text(encoding="utf-8")), encoding="utf-8")

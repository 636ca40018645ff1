"""YAML to plain data. Scalars stay text until the schema types them, so `01_01` or `no` is never misread."""

import re
from typing import Any

import yaml

from vista_cli.errors import UserError

MAX_BYTES = 1 << 20
MAX_VALUES = 20_000  # with aliases expanded
MAX_DEPTH = 20
NULLS = ("null", "Null", "NULL", "~")
TRUTHS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
NUMBER = re.compile(r"[-+]?((0|[1-9]\d{0,30}(_\d+)*)(\.\d*)?|\.\d+)(e[-+]?\d{1,2})?", re.ASCII | re.IGNORECASE)
BLANK: Any = object()  # a key with nothing after it


class Loader(yaml.BaseLoader):
    """Counts while it parses, so that a huge or deep file is refused early."""

    values = 0
    depth = 0

    def compose_node(self, parent: Any, index: Any) -> Any:
        self.values += 1
        self.depth += 1
        check_size(self.values, self.depth)
        node = super().compose_node(parent, index)
        self.depth -= 1
        return node


def check_size(values: int, depth: int) -> None:
    if values > MAX_VALUES or depth > MAX_DEPTH:
        raise UserError(f"more than {MAX_VALUES:,} values or {MAX_DEPTH} levels, with aliases expanded")


def parse_yaml(source: bytes | str, free_form: bool = False) -> Any:
    try:
        node = yaml.compose(source, Loader)
    except yaml.MarkedYAMLError as error:
        # The parser's own message quotes the line, which may hold a secret.
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        problem = "a tab; YAML is laid out with spaces" if "'\\t'" in str(error.problem) else error.problem
        raise UserError(f"line {line}: {problem}") from None
    except yaml.reader.ReaderError as error:
        raise UserError(f"not UTF-8 text ({error.reason} at byte {error.position})") from None
    return BLANK if node is None else Builder().build(node, 0, free_form)


class Builder:
    def __init__(self) -> None:
        self.values = 0

    def build(self, node: yaml.Node, depth: int, free_form: bool) -> Any:
        self.values += 1
        check_size(self.values, depth)
        if isinstance(node, yaml.SequenceNode):
            items = (self.build(item, depth + 1, free_form) for item in node.value)
            return [item for item in items if item is not BLANK]
        if isinstance(node, yaml.MappingNode):
            return self.mapping(node, depth, free_form)
        if getattr(node, "style", None):
            return node.value
        if node.value == "" or node.value in NULLS:
            return None if node.value or free_form else BLANK
        return json_scalar(node.value) if free_form else node.value

    def mapping(self, node: yaml.MappingNode, depth: int, free_form: bool) -> dict[str, Any]:
        own: dict[str, Any] = {}
        for key, value in node.value:
            where = f"line {key.start_mark.line + 1}"
            if not isinstance(key, yaml.ScalarNode):
                raise UserError(f"{where}: a key must be a word")
            if key.value in own:
                raise UserError(f"{where}: the key {key.value[:60]} is given twice")
            own[key.value] = self.build(value, depth + 1, free_form or key.value == "extra_body")
        bases = own.pop("<<", [])
        for base in bases if isinstance(bases, list) else [bases]:
            if not isinstance(base, dict):
                raise UserError(f"line {node.start_mark.line + 1}: << merges only mappings")
            own = base | own
        return own


def json_scalar(text: str) -> Any:
    """A value bound for a request body, where no schema says what type it has."""
    if text.lower() in TRUTHS:
        return TRUTHS[text.lower()]
    if not NUMBER.fullmatch(text):
        return text
    return int(text) if text.lstrip("+-").replace("_", "").isdigit() else float(text)

"""Following a name to its declaration, through scopes and imports."""

from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache

from services.debug_worker.project.program import Program
from services.debug_worker.syntax import CLASSES, Code, Source

NAMES = ("identifier", "shorthand_property_identifier", "type_identifier")
FIELDS = ("public_field_definition", "field_definition")
TYPES = ("interface_declaration", "type_alias_declaration")
# Ends the search where names refer to each other in a circle.
MAX_HOPS = 12
MAX_EXPORTS_ASKED = 200
# The exports that one search has asked for, by file and name. Files may import each other.
_Asked = set[tuple[str, str]]

_BLOCKS = ("program", "statement_block", "switch_case", "for_statement")
_BINDINGS = ("identifier", "shorthand_property_identifier_pattern")


def binding(program: Program, place: Code, wanted: str) -> Code | None:
    """What a name means at `place`: a declaration, an import, a parameter or part of a pattern."""
    for scope in place.ancestors():
        for part in ("left",) if scope.type == "for_in_statement" else ("parameters", "parameter"):
            for bound in _bound(head) if (head := scope.field(part)) else ():
                if bound.text == wanted:
                    return bound
        if scope.type in _BLOCKS and (declared := _declared(scope, wanted)):
            return declared[0]
    # A page's plain scripts share one global scope.
    plain = [s for s in program.scripts if not s.find("import_statement", "export_statement")]
    shared = [found for source in plain for found in _declared(source.root, wanted)]
    return shared[0] if len(shared) == 1 else None


def exported(
    program: Program, source: Source, name: str, asked: _Asked | None = None
) -> list[Code]:
    """The declarations behind an export. A type and a value can share one name."""
    asked = set() if asked is None else asked
    if (source.path, name) in asked or len(asked) >= MAX_EXPORTS_ASKED:
        return []
    asked.add((source.path, name))
    found: list[Code] = []
    for statement in source.find("export_statement"):
        origin = statement.field("source")
        other = program.imported(origin) if origin else None
        clause = next((c for c in statement.children if c.type == "export_clause"), None)
        if statement.has_keyword("default"):
            value = statement.field("declaration") or statement.field("value")
            if name == "default" and value:
                found += _local(program, source, value.text, asked) or [value]
        elif clause:
            for item in clause.children:
                if (item.field_text("alias") or item.name) != name:
                    continue
                if other:
                    found += exported(program, other, item.name, asked)
                elif not origin:
                    found += _local(program, source, item.name, asked)
        elif other and statement.has_keyword("*"):
            found += exported(program, other, name, asked)
        else:
            found += [each for called, each in _declared_by(statement) if called == name]
    return found


def behind_import(program: Program, item: Code, asked: _Asked | None = None) -> list[Code]:
    """The declarations behind one item of an `import` or an `export … from`."""
    statement = item.inside("import_statement", "export_statement")
    origin = statement.field("source") if statement else None
    source = program.imported(origin) if origin else None
    name = "default" if item.type == "identifier" else item.name
    return exported(program, source, name, asked) if source else []


def value_of(program: Program, code: Code, hops: int = 0) -> Code:
    """The literal, class or enum that a constant stands for, or else `code` itself."""
    code = code.bare
    found: Code | None = None
    if hops >= MAX_HOPS:
        return code
    if code.type in NAMES:
        found = binding(program, code, code.text)
        if found and found.inside("import_statement"):
            values = [each for each in behind_import(program, found) if each.type not in TYPES]
            found = values[0] if values else None
    elif code.type == "member_expression" and (owner := code.field("object")):
        holder = value_of(program, owner, hops + 1)
        if holder.type in ("object", "enum_declaration", *CLASSES):
            found = next((member for member in holder.members if member.name == code.name), None)
    elif code.type == "call_expression" and code.callee == ("Object", "freeze"):
        found = next(iter(code.arguments), None)
    if found and found.type == "variable_declarator":
        fixed = found.parent.has_keyword("const") or found.name not in program.assigned
        found = found.field("value") if fixed else None
    elif found and found.type in ("pair", "enum_assignment", *FIELDS):
        found = found.field("value") if found.name not in program.assigned else None
    elif found and found.type in _BINDINGS and found.parent.type != "export_statement":
        found = None
    return value_of(program, found, hops + 1) if found else code


def base_of(declared: Code) -> Code | None:
    """The expression after a class's `extends`."""
    for heritage in declared.children:
        if heritage.type == "class_heritage" and (clause := heritage.children[0]):
            if clause.type == "implements_clause":
                return None
            return clause.field("value") if clause.type == "extends_clause" else clause
    return None


def lineage(program: Program, declared: Code) -> list[Code]:
    """A class and those of its ancestors that the project declares, nearest first."""
    found = [declared]
    while (base := base_of(found[-1])) and len(found) < MAX_HOPS:
        if (parent := value_of(program, base)).type not in CLASSES:
            break
        found.append(parent)
    return found


def library_base(program: Program, declared: Code) -> str:
    """The last name of the outside class that it descends from, such as `Scene`."""
    base = base_of(lineage(program, declared)[-1])
    return base.chain[-1] if base else ""


def _local(program: Program, source: Source, name: str, asked: _Asked) -> list[Code]:
    found: list[Code] = []
    for each in _declared(source.root, name):
        found += behind_import(program, each, asked) if each.inside("import_statement") else [each]
    return found


def _declared(block: Code, name: str) -> list[Code]:
    return _declarations(block).get(name, [])


@lru_cache(maxsize=256)
def _declarations(block: Code) -> dict[str, list[Code]]:
    """Cached, or every use of a name would read all the statements around it again."""
    found = defaultdict(list)
    for statement in block.children:
        for name, declared in _declared_by(statement):
            found[name].append(declared)
    return found


def _declared_by(statement: Code) -> Iterator[tuple[str, Code]]:
    statement = statement.field("declaration") or statement
    if statement.type in ("lexical_declaration", "variable_declaration"):
        for declarator in statement.children:
            pattern = declarator.field("name")
            if pattern and pattern.type == "identifier":
                yield pattern.text, declarator
            elif pattern:
                yield from ((each.text, each) for each in _bound(pattern))
    elif statement.type == "import_statement":
        for clause in statement.children[:1]:
            for part in clause.children:
                items = [part] if part.type == "identifier" else part.children
                yield from ((item.field_text("alias") or item.name, item) for item in items)
    elif name := statement.field_text("name"):
        yield name, statement


def _bound(pattern: Code) -> Iterator[Code]:
    """The names that parameters, or a pattern that unpacks a value, bring in."""
    waiting = [pattern]
    while waiting:
        part = waiting.pop()
        if part.type in _BINDINGS:
            yield part
        # A default value or a type mentions names without binding them.
        elif target := part.field("pattern") or part.field("left"):
            waiting.append(target)
        else:
            waiting += reversed(part.children)

"""Where the YAML files are: the user's conf/ first, then the one that ships with svrlab."""

from dataclasses import dataclass
from pathlib import Path

from svrlab.errors import SvrlabError, suggest

_PACKAGE = Path(__file__).resolve().parents[1]
# A wheel carries conf/ and the project's templates inside the package; a checkout, at its root.
SHIPPED = _PACKAGE / "shipped" if (_PACKAGE / "shipped").is_dir() else _PACKAGE.parents[1]
GROUPS = ("experiment", "data", "validation")


@dataclass(frozen=True)
class Library:
    own: Path = Path("conf")

    @property
    def folders(self) -> list[Path]:
        found = [self.own.resolve(), SHIPPED / "conf"]
        return [folder for folder in dict.fromkeys(found) if folder.is_dir()]

    def files(self, group: str) -> dict[str, Path]:
        """A group's files by name. The user's hide the built-in ones of the same name."""
        paths = [path for top in reversed(self.folders) for path in (top / group).glob("*.yaml")]
        return dict(sorted({path.stem: path for path in paths}.items()))

    def find(self, group: str, name: str) -> Path:
        files = self.files(group)
        if name not in files:
            raise SvrlabError(f"There is no conf/{group}/{name}.yaml. {suggest(name, files)}")
        return files[name]

"""The exceptions. A message names the file or the row, and the remedy."""

import re


class PlaylikeError(Exception):
    """Any failure of playlike's."""


class ConfigError(PlaylikeError, ValueError):
    """A wrong argument, or a wrong key or value in a config."""


class DataError(PlaylikeError, ValueError):
    """Games, positions or predictions that cannot be used."""


class ModelError(PlaylikeError, ValueError):
    """A model that is missing or cannot do what is asked, or a player of another model."""


class DeviceError(PlaylikeError, RuntimeError):
    """A device that is missing, or that has too little memory."""


class EngineError(PlaylikeError, RuntimeError):
    """A chess engine that is missing or has failed."""


class TrainingError(PlaylikeError, RuntimeError):
    """Training, or a fit, that has diverged."""


class FileError(PlaylikeError, OSError):
    """A file that is damaged, in the way, or cannot be read or written."""


class MissingFileError(FileError, FileNotFoundError):
    """A file that does not exist."""


class InternalError(PlaylikeError, RuntimeError):
    """A bug in playlike."""


# The messages are the command's, and name its options.
_KEYWORDS = {
    "--player": "player=",
    "--assume-rating": "assume_rating=",
    "--encoding": "encoding=",
    "--filter": "filter=",
    "--min-clock": "min_clock=",
    "--min-ply": "min_ply=",
    "--keep-unterminated": "keep_unterminated=True",
    "--hold-out": "hold_out=",
    "--device": "device=",
    "--engine": "engine=",
    "--append": "playlike prepare --append",
    "--among": "among=",
    "--out": "out=",
    "--from": "from_run=",
    "--accept": "accept=True",
    "--force": "force=True",
    "--no-engine": "use_engine=False",
}


def with_keywords(message: str) -> str:
    return re.sub(
        r"`(--[a-z-]+) ?",
        lambda found: f"`{_KEYWORDS[found[1]]}" if found[1] in _KEYWORDS else found[0],
        message,
    )


def of_kind(name: str, message: str) -> PlaylikeError:
    """For the native module."""
    kind: type[PlaylikeError] = globals()[name]
    return kind(with_keywords(message))

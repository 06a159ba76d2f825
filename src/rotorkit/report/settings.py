"""What tells apart results that bear one name: the options of the commands that made them."""

from collections.abc import Sequence

from rotorkit.data.history import History

Settings = dict[str, str]

#: These say which recordings were used, and that is the task's to tell.
_DATA_COMMANDS = ("import", "simulate", "acquire")
#: Options that do not change the method, or that follow from the data or the seed.
_INCIDENTAL = (
    *("device", "jobs", "digest", "weights", "architecture", "bandwidth_hz", "band_hz", "side"),
    *("select.where", "select.set", "select.rename", "select.drop_labels", "pretrain.folds"),
)
#: Their options may follow the task, as a window's length follows the speed.
_BY_TASK = ("segment", "select", "split")
_SEARCHED = ("segment", "scalogram", "spectra", "pretrain")


def settings_in(history: History) -> Settings:
    """Each option as ``command.option``, with the values that it had."""
    skipped = {*_DATA_COMMANDS}
    if any(entry["command"] == "ga-search" for entry in history):
        skipped |= {*_SEARCHED}  # what a search chose differs from seed to seed
    values: dict[str, set[str]] = {}
    for entry in history:
        for option, value in entry["parameters"].items():
            key = f"{entry['command']}.{option}"
            if entry["command"] in skipped or option in _INCIDENTAL or key in _INCIDENTAL:
                continue
            if value is not None and value is not False:
                values.setdefault(key, set()).add(
                    f"{value:g}" if type(value) is float else str(value)
                )
    return {key: "/".join(sorted(found)) for key, found in values.items()}


def telling_apart(settings: Sequence[Settings], tasks: Sequence[str]) -> list[Settings]:
    """Of each result's settings, the fewest that tell it from those that were made otherwise."""
    keys: list[str] = []

    def kinds(*keys: str) -> int:
        return len({tuple(map(own.get, keys)) for own in settings})

    for key in dict.fromkeys(key for own in settings for key in own):
        in_tasks = {(task, own.get(key)) for task, own in zip(tasks, settings, strict=True)}
        follows_task = key.partition(".")[0] in _BY_TASK and len(in_tasks) == len(set(tasks))
        if not follows_task and kinds(*keys, key) > kinds(*keys):
            keys.append(key)
    return [{key: own[key] for key in keys if key in own} for own in settings]

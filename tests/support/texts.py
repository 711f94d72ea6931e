"""Small manifests, as text, for tests of the command line."""

from tests.support.shared import ROOT

CLEAN = (ROOT / "examples" / "jobs" / "pi.yaml").read_text()


def changed(*replacements, text=CLEAN):
    """Return a job with each (old, new) pair applied once."""
    for old, new in replacements:
        assert old in text, old
        text = text.replace(old, new, 1)
    return text


TOO_MANY_RANKS = changed(('"4"', '"8"'))
MISPLACED_FIELD = changed(("  runPolicy:\n    cleanPodPolicy", "  cleanPodPolicy"))
UNQUOTED_NUMBER = changed(('"4"', "4"))
OLD_VERSION = (ROOT / "examples" / "jobs" / "resnet.yaml").read_text()


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    return folder

"""Asks ptxas about many forms with few runs."""
import re
import subprocess
import tempfile
from pathlib import Path

BATCH = 40
# ptxas expands some instructions into PTX of its own, whose errors have line numbers below this.
FIRST_LINE = 10000


def assemble(text: str) -> subprocess.CompletedProcess[str]:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "m.ptx").write_text(text)
        # Some nonsense sends ptxas into an endless loop, so the system stops it after a second of work.
        command = ["prlimit", "--cpu=1", "--core=0", "ptxas", "-O0", "-arch=sm_90a", "m.ptx", "-o", "m.cubin"]
        return subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")


def is_verdict(form: str, message: str) -> bool:
    """False for an error about the target, or about a `mov` that ptxas wrote when it expanded the form."""
    if "instruction 'mov'" in message and not re.search(r"\bmov\b", form):
        return False
    return ".target" not in message or "without '.sync'" in message


def judge(frame: str, forms: list[str]) -> dict[str, str]:
    """Each form's first error, or "" if it has none.

    A form is left out if ptxas crashes on it, trips over its own expansion of it, or objects only to the
    target or to a variable that a linker would supply.

    If the form's place in the frame is within the kernel `k`, each form gets a copy of that kernel on a line
    of its own, and one run judges many.
    """
    shared, entry, kernel = frame.partition(".entry k(")
    verdicts: dict[str, str] = {}
    size = BATCH if "@@" in kernel else 1
    waiting = [forms[first:first + size] for first in range(0, len(forms), size)]
    while waiting:
        batch = waiting.pop()
        if size == 1:
            run = assemble("\n" * (FIRST_LINE - 1) + frame.replace("@@", batch[0]))
        else:
            copies = [f"\n.entry k{at}({kernel.replace('@@', form)}" for at, form in enumerate(batch)]
            run = assemble("\n" * (FIRST_LINE - 2) + shared + "".join(copies))
        errors: dict[str, list[str]] = {}
        placed = re.findall(r"line (\d+); (?:error|fatal) +: (.*)", run.stderr)
        for line, message in placed:
            if 0 <= int(line) - FIRST_LINE < len(batch):
                errors.setdefault(batch[int(line) - FIRST_LINE], []).append(message)
        for form, messages in errors.items():
            if others := [message for message in messages if is_verdict(form, message)]:
                verdicts[form] = others[0]
        rest = [form for form in batch if form not in errors]
        if run.returncode == 0:
            verdicts.update(dict.fromkeys(batch, ""))
        elif errors:
            waiting += [rest] if rest else []
        elif len(batch) > 1:  # a later stage failed, which names no line
            waiting += [batch[:len(batch) // 2], batch[len(batch) // 2:]]
        elif run.returncode > 0 and not placed and "Unresolved extern variable" not in run.stderr:
            verdicts[batch[0]] = run.stderr.strip().splitlines()[0]
    return verdicts

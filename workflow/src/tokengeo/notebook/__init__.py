"""For notebooks: open a run, or follow the answer curve, forks and geometry of any prompt."""

from tokengeo.notebook.answers import final_answer
from tokengeo.notebook.curves import curve
from tokengeo.notebook.forking import forks
from tokengeo.notebook.runs import Run, open_run
from tokengeo.notebook.tracing import trace
from tokengeo.notebook.worker import unload_model

__all__ = ["Run", "curve", "final_answer", "forks", "open_run", "trace", "unload_model"]

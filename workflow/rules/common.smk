# What the rules are written with. Each rule is a stage, whose settings and code are in the module of
# its name. An input or an output is a constant that holds its path below results/<run>/.
#
# reads       A job gets the files of its own model and shard, or of all where it has none. If it is
#             stale, it also gets a file that names the reason.
# writes      The outputs are links into the run's store, where a job looks before it computes.
# job_of      The command that runs the stage with this rule's files and its settings.
# with_model  GPUs, memory and time by the model's size, unless the job will only link.

from tokengeo.paths import PROJECT
from tokengeo.rules.directives import Directives, every_shard
from tokengeo.rules.pipeline import pipeline_of
from tokengeo.rules.requests import Requests

pipeline = pipeline_of(workflow, config, rules)

directives = Directives(pipeline)
reads, writes, target = directives.reads, directives.writes, directives.target
job_of, log_of, benchmark_of = directives.job_of, directives.log_of, directives.benchmark_of

requests = Requests(pipeline)
on_cpu, briefly_on_cpu = requests.on_cpu, requests.briefly_on_cpu
with_model, several_cores = requests.with_model, requests.several_cores

CONDA = str(PROJECT / "envs/conda.yaml")
RUN_STAGE = "{params.job} --threads {threads} 2>&1 | tee {log[0]:q}"


envvars:
    "TOKENGEO_INVOCATION",


wildcard_constraints:
    model="[^/]+",
    shard="[0-9]+",

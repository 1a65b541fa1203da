"""What the setup stages store."""

from tokengeo.setup.identity import ModelRecord
from tokengeo.store.outputs import ModelFolder, Record

TRAINED_MODEL = ModelFolder("models/{model}/trained.hf", "A reference model, as the run trained it")
MODEL = ModelRecord(
    "models/{model}/model.json", "Which model it is: its commit or checksum, and sizes"
)
SERVER = Record("models/{model}/server.json", "What a running server says of the model")
VLLM_READY = Record("setup/vllm.json", "vLLM's environment is built")
HARDWARE_CHECKED = Record("setup/hardware/{model}.json", "What the check of a compute node found")
WEIGHTS_FETCHED = Record("setup/weights/{model}.json", "The model's weights are on this machine")
# What a stage that loads a model waits for.
MODEL_GATES = (VLLM_READY, HARDWARE_CHECKED, WEIGHTS_FETCHED)

"""What only a GPU can show to be right. Each check yields its name, its finding and its verdict."""

import torch
from speed.rows import same_items

from on_gpu.random_models import SMALL, random_twins
from on_gpu.works import Sizes, Works
from tokengeo.config.runtime import Runtime
from tokengeo.errors import UserError
from tokengeo.models.backends.protocol import Decoding
from tokengeo.models.cache_budget import prefixes_at_once
from tokengeo.models.decoder import Decoder, Row
from tokengeo.models.dense_attention import gpu_kernel_works
from tokengeo.models.language_model import LanguageModel
from tokengeo.models.sampling import RandomNumbers

DTYPES = torch.float32, torch.bfloat16, torch.float16


def fused_attention(devices):
    for device in devices:
        for dtype in DTYPES if device.type == "cuda" else ():
            works = gpu_kernel_works(device, dtype, SMALL["head_dim"], SMALL["head_dim"])
            yield f"Fused attention on {device} in {dtype}", "against plain products", works


def on_loading(devices):
    for dtype in DTYPES:
        name = f"The check on loading in {dtype}"
        try:
            LanguageModel(random_twins(SMALL, dtype, devices).plain, device=devices[0].type)
        except UserError as error:
            yield name, str(error), False
        else:
            yield name, "a small model agrees with transformers", True


def answers_in_float32(devices, sizes: Sizes):
    """In 16 bits any change of batch changes answers, so only these are judged."""
    works = Works(random_twins(SMALL, torch.float32, devices), sizes)
    for work in works.all():
        if work.compare:
            yield f"{work.name} against {work.baseline}", *work.compare(work.ours(), work.theirs())
    yield "Samples in batches of 3", *same_items(works.sample(), works.sample(batch_size=3))


def full_cache(model, prefix_tokens, row_tokens):
    """Fill the automatic cache, and sample in it with a full batch."""
    tokens, batch_size = model.cache_tokens(None), Runtime.batch_size
    count = min(batch_size, prefixes_at_once(tokens, prefix_tokens, row_tokens, batch_size, 4))
    decoder = Decoder(model, [[1] * prefix_tokens] * count, batch_size, tokens, row_tokens)

    def script():
        reply = yield [2]
        yield [reply.drawn]

    rows = [
        Row(row % count, prefix_tokens, script(), random_numbers=RandomNumbers(row))
        for row in range(decoder.batch_size)
    ]
    decoder.run(rows, None, Decoding(top_p=0.95))
    held = f"{len(rows)} rows of {row_tokens} tokens beside {count} prefixes of {prefix_tokens}"
    yield f"A cache of {tokens:,} tokens leaves room to run", held, not decoder.ran_out_of_memory

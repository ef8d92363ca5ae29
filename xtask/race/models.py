"""The pretrained models of the race, each as a function from tensors to one tensor."""

from collections.abc import Callable
from dataclasses import dataclass

import timm
import torch
import transformers
from torch import Tensor, nn

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
CACHED_TOKENS = 127


@dataclass(frozen=True)
class Entry:
    """A model, and inputs for it."""

    net: nn.Module
    inputs: tuple[Tensor, ...]
    has_dynamic_length: bool = False


class Wrapper(nn.Module):
    """Holds a library's model, so that an export finds its weights."""

    def __init__(self, inner: nn.Module) -> None:
        super().__init__()
        self.inner = inner


class Embeddings(Wrapper):
    def forward(self, ids: Tensor, mask: Tensor) -> Tensor:
        states: Tensor = self.inner(input_ids=ids, attention_mask=mask)[0]
        return states


class Prompt(Wrapper):
    def forward(self, ids: Tensor, mask: Tensor) -> Tensor:
        logits: Tensor = self.inner(input_ids=ids, attention_mask=mask, use_cache=False)[0]
        return logits


class Audio(Wrapper):
    def forward(self, features: Tensor) -> Tensor:
        states: Tensor = self.inner(features)[0]
        return states


class NextToken(Wrapper):
    def forward(self, token: Tensor, keys_and_values: Tensor) -> Tensor:
        cache = transformers.DynamicCache()
        for layer in range(len(keys_and_values)):
            cache.update(keys_and_values[layer, 0], keys_and_values[layer, 1], layer)
        everything = torch.ones(1, CACHED_TOKENS + 1, dtype=torch.long)
        logits: Tensor = self.inner(input_ids=token, attention_mask=everything, cache=cache)[0]
        return logits


def from_hub(family: str, name: str) -> nn.Module:
    net: nn.Module = getattr(transformers, family).from_pretrained(name, attn_implementation="eager")
    return net.float()


def sentence(length: int) -> tuple[Tensor, Tensor]:
    return torch.randint(1000, 20000, (1, length)), torch.ones(1, length, dtype=torch.long)


def smollm_decode() -> Entry:
    net = NextToken(from_hub("AutoModelForCausalLM", "HuggingFaceTB/SmolLM2-135M-Instruct"))
    return Entry(net, (sentence(1)[0], torch.randn(30, 2, 1, 3, CACHED_TOKENS, 64)))


def whisper_encoder() -> Entry:
    encoder = from_hub("WhisperModel", "openai/whisper-tiny").get_submodule("encoder")
    return Entry(Audio(encoder), (torch.randn(1, 80, 3000),))


MODELS: dict[str, Callable[[], Entry]] = {
    "minilm": lambda: Entry(Embeddings(from_hub("AutoModel", MINILM)), sentence(128)),
    "minilm_dynamic": lambda: Entry(Embeddings(from_hub("AutoModel", MINILM)), sentence(117), has_dynamic_length=True),
    "resnet18": lambda: Entry(timm.create_model("resnet18.a1_in1k", pretrained=True), (torch.randn(1, 3, 224, 224),)),
    "distilgpt2": lambda: Entry(Prompt(from_hub("AutoModelForCausalLM", "distilbert/distilgpt2")), sentence(128)),
    "whisper_encoder": whisper_encoder,
    "smollm_decode": smollm_decode,
}

"""Pretrained BERT, T5 and Whisper. The last two run their encoder and their decoder."""

import torch
import transformers

from definition import Definition, token_cases


class Named(torch.nn.Module):
    """Gives a Transformers model positional arguments, and returns the outputs that are named."""

    def __init__(self, model, inputs, outputs, **options):
        super().__init__()
        self.model, self.inputs, self.outputs, self.options = model, inputs, outputs, options

    def forward(self, *tensors):
        results = self.model(**dict(zip(self.inputs, tensors, strict=True)), **self.options)
        return tuple(results[name] for name in self.outputs)


LENGTHS = {"first": [16, 11], "second": [9, 16]}
BOTH_HALVES = ("logits", "encoder_last_hidden_state")


def bert():
    model = transformers.AutoModel.from_pretrained("google-bert/bert-base-uncased")
    module = Named(model, ("input_ids", "attention_mask"), ("last_hidden_state", "pooler_output"))
    return Definition(module, token_cases(model.config.vocab_size, LENGTHS))


def t5():
    model = transformers.AutoModelForSeq2SeqLM.from_pretrained("google-t5/t5-small")
    inputs = ("input_ids", "attention_mask", "decoder_input_ids")
    cases = {
        name: (*tokens, torch.randint(model.config.vocab_size, (2, 7)))
        for name, tokens in token_cases(model.config.vocab_size, LENGTHS).items()
    }
    return Definition(Named(model, inputs, BOTH_HALVES, use_cache=False), cases)


def whisper():
    model = transformers.AutoModelForSpeechSeq2Seq.from_pretrained("openai/whisper-tiny")
    spectrogram = (1, model.config.num_mel_bins, 2 * model.config.max_source_positions)
    cases = {
        name: (0.5 * torch.randn(spectrogram), torch.randint(model.config.vocab_size, (1, 7)))
        for name in ("first", "second")
    }
    inputs = ("input_features", "decoder_input_ids")
    return Definition(Named(model, inputs, BOTH_HALVES, use_cache=False), cases)


def define(name):
    return {"bert": bert, "t5": t5, "whisper": whisper}[name]()

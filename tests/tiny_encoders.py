"""Real tokenizers and real architectures, small enough to train in seconds."""

import json
import string
from collections import Counter

QUICK_CONFIG = """
learning_rate = 4e-3
head_learning_rate = 1e-2
scale_learning_rate = false
freeze_embeddings = false
frozen_layers = 0.0
outside_bias = 2.0
patience = 20
"""


def build_encoder(kind, words, folder):
    import torch
    import transformers
    from tokenizers import ByteLevelBPETokenizer

    common = [word for word, _ in Counter(words).most_common(300)]
    letters = list(string.ascii_letters + string.digits + string.punctuation)
    folder.mkdir()
    if kind == "camembert":
        pieces = [
            (name, 0.0)
            for name in (
                "<s>NOTUSED",
                "<pad>",
                "</s>NOTUSED",
                "<unk>",
                "<unk>NOTUSED",
                "<s>",
                "</s>",
                "<mask>",
            )
        ]
        pieces += [(f"▁{word}", -2.0) for word in common] + [
            (letter, -6.0) for letter in ["▁", *letters]
        ]
        tokenizer = transformers.CamembertTokenizer(vocab=pieces)
    elif kind == "roberta":
        trainee = ByteLevelBPETokenizer()
        specials = ["<s>", "<pad>", "</s>", "<unk>", "<mask>"]
        trainee.train_from_iterator(
            [" ".join(words)], 900, show_progress=False, special_tokens=specials
        )
        model = json.loads(trainee.to_str())["model"]
        tokenizer = transformers.RobertaTokenizer(
            vocab=model["vocab"], merges=list(map(tuple, model["merges"]))
        )
    else:
        pieces = [
            "[PAD]",
            "[UNK]",
            "[CLS]",
            "[SEP]",
            "[MASK]",
            *common,
            *letters,
            *(f"##{c}" for c in letters),
        ]
        pieces = list(dict.fromkeys(pieces))
        tokenizer = transformers.BertTokenizer(
            vocab={p: i for i, p in enumerate(pieces)}, do_lower_case=False
        )
        if kind == "slow":
            (folder / "vocab.txt").write_text("\n".join(pieces))
            tokenizer = transformers.BertJapaneseTokenizer(
                str(folder / "vocab.txt"), word_tokenizer_type="basic"
            )
    tokenizer.save_pretrained(folder)
    config = transformers.AutoConfig.for_model(
        "bert" if kind == "slow" else kind,
        vocab_size=len(tokenizer),
        hidden_size=32,
        initializer_range=0.1,
        num_hidden_layers=2,
        num_attention_heads=2,
        max_position_embeddings=66,
        pad_token_id=tokenizer.pad_token_id,
        **{"hidden_dim" if kind == "distilbert" else "intermediate_size": 64},
    )
    torch.manual_seed(0)
    transformers.AutoModel.from_config(config).save_pretrained(folder)

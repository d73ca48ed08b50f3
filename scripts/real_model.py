#!/usr/bin/env python3
"""Runs a tool loop of `helve agent` against llama.cpp, in each protocol that it serves.

usage: scripts/real_model.py BINARY

It needs `llama-server` on PATH, and the Python packages gguf, numpy and huggingface_hub. The
first run downloads SmolLM2-135M-Instruct (270 MB) and converts it, under target/real-model.
So small a model calls a tool only after examples, which the chat template gives it: this shows
that the protocols work, and nothing about skill.
"""

import json
import os
import socket
import subprocess
import sys
import tempfile
import time
import urllib.request
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from huggingface_hub import hf_hub_download

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
FOLDER = Path(__file__).resolve().parent.parent / "target/real-model"
TEMPLATE = Path(__file__).with_suffix(".jinja")


def download(name: str) -> bytes:
    return Path(hf_hub_download(MODEL, name)).read_bytes()


def describe(writer: Any, config: dict[str, Any]) -> None:
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)

    tokenizer = json.loads(download("tokenizer.json"))
    special = {token["content"] for token in tokenizer["added_tokens"]}
    tokens = [
        token for token, _ in sorted(tokenizer["model"]["vocab"].items(), key=lambda pair: pair[1])
    ]
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types(
        [gguf.TokenType.CONTROL if it in special else gguf.TokenType.NORMAL for it in tokens]
    )
    writer.add_token_merges(tokenizer["model"]["merges"])


def convert(path: Path) -> None:
    config, draft = json.loads(download("config.json")), path.with_suffix(".part")
    writer = gguf.GGUFWriter(draft, "llama")
    describe(writer, config)
    weights = memoryview(download("model.safetensors"))
    start = 8 + int.from_bytes(weights[:8], "little")
    index = json.loads(bytes(weights[8:start]))
    index.pop("__metadata__", None)
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    half_head = config["hidden_size"] // config["num_attention_heads"] // 2
    for name, entry in index.items():
        first, last = entry["data_offsets"]
        # A bfloat16 is the upper half of a float32.
        halves = np.frombuffer(weights[start + first : start + last], np.uint16)
        tensor = (halves.astype(np.uint32) << 16).view(np.float32).reshape(entry["shape"])
        if name.endswith(("q_proj.weight", "k_proj.weight")):
            # llama.cpp rotates neighbouring rows, where these weights pair a head's two halves.
            rows = np.arange(len(tensor)).reshape(-1, 2, half_head).transpose(0, 2, 1)
            tensor = tensor[rows.ravel()]
        writer.add_tensor(
            names[name.removesuffix(".weight")] + ".weight",
            tensor.astype(np.float16) if tensor.ndim > 1 else tensor,
        )
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    draft.rename(path)


def wait_for(url: str) -> None:
    for _ in range(600):
        try:
            urllib.request.build_opener(urllib.request.ProxyHandler({})).open(f"{url}/health")
            return
        except OSError:
            time.sleep(0.2)
    sys.exit("llama-server did not start")


def loop(binary: str, provider: str, url: str) -> bool:
    with tempfile.TemporaryDirectory() as home, tempfile.TemporaryDirectory() as workspace:
        command = [
            binary,
            "agent",
            "--stream",
            "-C",
            workspace,
            "--provider",
            provider,
            "-m",
            "smol",
            "--base-url",
            f"{url}/v1",
        ]
        command += ["--max-turns", "2", "--max-output-tokens", "64", "Run echo hi"]
        env = {"PATH": os.environ["PATH"], "HOME": home, "UAH_LLM_API_KEY": "any"}
        ran = subprocess.run(command, env=env, stdout=subprocess.PIPE, check=False)
    events = [json.loads(line) for line in ran.stdout.splitlines()]
    calls = [event["label"] for event in events if event["type"] == "tool_finished" and event["ok"]]
    answer = events[-1]["summary"]["answer"]
    print(f"{provider}: exit {ran.returncode}, ran {calls}, answered {answer!r}")
    return (ran.returncode, calls) == (0, ["echo hi"]) and "hi" in answer.split()


def main() -> int:
    binary, model = str(Path(sys.argv[1]).resolve()), FOLDER / "smol.gguf"
    if not model.exists():
        FOLDER.mkdir(parents=True, exist_ok=True)
        convert(model)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [
        "llama-server",
        "--model",
        str(model),
        "--port",
        str(port),
        "--temp",
        "0",
        "--ctx-size",
        "4096",
        "--parallel",
        "1",
    ]
    command += ["--jinja", "--chat-template-file", str(TEMPLATE)]
    with (
        (FOLDER / "server.log").open("w") as log,
        subprocess.Popen(command, stdout=log, stderr=log) as server,
    ):
        try:
            url = f"http://127.0.0.1:{port}"
            wait_for(url)
            results = [loop(binary, provider, url) for provider in ("openai", "chat", "anthropic")]
        finally:
            server.terminate()
    return int(not all(results))


if __name__ == "__main__":
    sys.exit(main())

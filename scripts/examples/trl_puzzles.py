"""Train a small language model with TRL: python trl_puzzles.py [STEPS [TEST_PUZZLES [GROUP]]]

It needs `pip install trl`. The sizes suit a CPU. With a GPU, take a larger model and more steps.
"""

import subprocess
import sys
from pathlib import Path

import torch
from datasets import load_dataset
from transformers import AutoModelForCausalLM, AutoTokenizer
from trl import GRPOConfig, GRPOTrainer

from icegames.agents import chat_agent, puzzle_reward, score_puzzles
from icegames.envs import make_setup

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
STEPS = int(sys.argv[1]) if sys.argv[1:] else 24
TEST_PUZZLES = int(sys.argv[2]) if sys.argv[2:] else 60
GROUP = int(sys.argv[3]) if sys.argv[3:] else 8  # replies to each puzzle
REPLY_TOKENS, TRAINED_LAYERS = 12, 4

files = {}
for split, count in (("train", STEPS), ("test", TEST_PUZZLES)):
    files[split] = f"puzzles-{split}-{count}.jsonl"
    if not Path(files[split]).exists():
        command = [sys.executable, "-m", "icegames.scripts.cli", "puzzles", "make", "--size", "9"]
        flags = ["--split", split, "--count", str(count), "--out", files[split]]
        subprocess.run([*command, *flags], check=True)

tokenizer = AutoTokenizer.from_pretrained(MODEL)
model = AutoModelForCausalLM.from_pretrained(MODEL, dtype=torch.float32)
model.requires_grad_(False)
model.model.layers[-TRAINED_LAYERS:].requires_grad_(True)  # which saves most of the backward pass


def reply(messages: list[dict[str, str]]) -> str:
    asked = tokenizer.apply_chat_template(messages, add_generation_prompt=True, return_tensors="pt")
    tokens = model.generate(**asked, max_new_tokens=REPLY_TOKENS, do_sample=False)
    return str(tokenizer.decode(tokens[0, asked["input_ids"].shape[1] :], skip_special_tokens=True))


def report(when: str) -> None:
    """An answer that names no legal move is replaced by a random one."""
    model.eval()
    score = score_puzzles(files["test"], chat_agent(reply, make_setup("ice_dice"), retries=0))
    assert score.chat
    legal = 1 - score.chat.bad_replies / score.chat.calls
    print(f"{when}: legal {legal:.0%}, best {score.best:.0%}, loss {score.loss:.1%}", flush=True)


report("before")
config = GRPOConfig(
    "runs/trl",
    max_steps=STEPS,
    num_generations=GROUP,
    per_device_train_batch_size=GROUP,
    max_completion_length=REPLY_TOKENS,
    learning_rate=3e-4,
    gradient_checkpointing=False,
    use_cpu=not torch.cuda.is_available(),
    save_strategy="no",
    report_to="none",
    logging_steps=2,
)
puzzles = load_dataset("json", data_files=files["train"], split="train")
GRPOTrainer(model, puzzle_reward, config, puzzles, processing_class=tokenizer).train()
model.to("cpu")
report("after")

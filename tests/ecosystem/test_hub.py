"""The real Hub client against a small server on the loopback address."""

import base64
import hashlib
import json
import os
import re
import shutil
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

import pytest

COMMIT = "1" * 40


class Hub(BaseHTTPRequestHandler):
    def answer(self):
        path, server = unquote(urlsplit(self.path).path), self.server
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        name, rest = re.match(r"(?:/api/models)?/([^/]+/[^/]+?)(?:\.git)?(/.*|)$", path).groups()
        files = server.repos.get(name)
        if path == "/api/repos/create":
            asked = json.loads(body)
            server.repos.setdefault(name := f"{asked['organization'] or 'me'}/{asked['name']}", {})
            server.private.setdefault(name, asked.get("visibility") == "private")
            return self.send({"url": f"{server.url}/{name}"})
        if path == "/api/validate-yaml":
            return self.send({"errors": [], "warnings": []})
        if name.startswith("lfs/"):
            server.blobs[name[4:]] = body
            return self.send({})
        if files is None:
            return self.send({}, 404, {"X-Error-Code": "RepoNotFound"})
        if rest.startswith("/preupload"):
            modes = [
                {"path": f["path"], "uploadMode": "lfs" if "safetensors" in f["path"] else "regular"}
                for f in json.loads(body)["files"]
            ]
            return self.send({"files": [mode | {"shouldIgnore": False} for mode in modes]})
        if rest.endswith("/objects/batch"):
            objects = json.loads(body)["objects"]
            uploads = [o | {"actions": {"upload": {"href": f"{server.url}/lfs/{o['oid']}"}}} for o in objects]
            return self.send({"objects": uploads})
        if rest.startswith("/branch/"):
            return self.send({})
        if rest.startswith("/commit/"):
            server.commits[name] = rest.removeprefix("/commit/"), json.loads(body.splitlines()[0])["value"]["summary"]
            for value in (line["value"] for line in map(json.loads, body.splitlines()) if "path" in line["value"]):
                if "oid" in value or "content" in value:
                    files[value["path"]] = server.blobs.get(value.get("oid")) or base64.b64decode(value["content"])
                else:
                    del files[value["path"]]
            return self.send({"commitUrl": f"{server.url}/{name}/commit/{COMMIT}", "commitOid": COMMIT})
        if rest.startswith("/tree/"):
            inside = "/".join(rest.split("/")[3:])
            entries = [{"type": "file", "path": f, "size": len(files[f]), "oid": digest(files[f])} for f in files]
            return self.send([entry for entry in entries if entry["path"].startswith(inside)])
        if rest.startswith("/resolve/"):
            server.fetched.add(path)
            if (content := files.get(rest.split("/", 3)[3])) is None:
                return self.send({}, 404, {"X-Error-Code": "EntryNotFound"})
            return self.send(content, 200, {"ETag": f'"{digest(content)}"'})
        siblings = [{"rfilename": file} for file in files]
        return self.send({"id": name, "sha": COMMIT, "private": server.private.get(name, False), "siblings": siblings})

    do_GET = do_HEAD = do_POST = do_PUT = answer

    def send(self, content, status=200, headers=None):
        content = content if isinstance(content, bytes) else json.dumps(content).encode()
        self.send_response(status)
        for key, value in {"Content-Length": len(content), "X-Repo-Commit": COMMIT, **(headers or {})}.items():
            self.send_header(key, str(value))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(content)

    def log_message(self, *args):
        pass


def digest(content):
    return hashlib.sha1(content).hexdigest()


PUSH = """
import json, sys
from hf_seqgan import InputError, SeqGAN, SeqGANTrainer, SeqGANTrainingArguments
gan = SeqGAN.from_pretrained(sys.argv[1])
gan.push_to_hub("run")
gan.push_to_hub("me/published", private=False)
gan.push_to_hub("me/judge", model="discriminator")
rows = [{"input_ids": [1, 5, 2]}]
args = SeqGANTrainingArguments(output_dir=sys.argv[1], hub_model_id="me/trainer", hub_revision="next")
SeqGANTrainer(gan.generator, gan.discriminator, args, train_dataset=rows, eval_dataset=rows).push_to_hub("v2")
refusals = []
for attempt in (
    lambda: gan.push_to_hub("me/public"),
    lambda: gan.push_to_hub("me/run", model="discriminator"),
    lambda: gan.push_to_hub("me/judge"),
    lambda: SeqGAN.from_pretrained("me/public"),
    lambda: SeqGAN.from_pretrained("me/run", revison="main"),
):
    try:
        attempt()
    except InputError as error:
        refusals.append(str(error))
print(json.dumps([SeqGAN.from_pretrained("me/run", trust_remote_code=True).sample(5, seed=0)[:], refusals]))
"""
USE = """
import json, sys
sys.modules["hf_seqgan"] = None
from transformers import pipeline, set_seed
exec(sys.argv[1])
set_seed(0)
write = pipeline("text-generation", "me/run", trust_remote_code=True)
results = write("", attributes={"Stars": "1", "dish": "salad"}, num_return_sequences=20, temperature=0.4)
texts = [result["generated_text"] for result in results]
judge = pipeline("text-classification", "me/judge", trust_remote_code=True, top_k=None)
print(json.dumps([texts, {r["label"]: r["score"] for r in judge(["Today the soup was cold."])[0]}]))
"""


@pytest.fixture(scope="module")
def hub(tmp_path_factory, run_folder):
    folder = tmp_path_factory.mktemp("hub")
    (shutil.copytree(run_folder, folder / "run") / "private.txt").write_text("top secret")
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.url, server.repos, server.blobs, server.commits = f"http://127.0.0.1:{server.server_port}", {}, {}, {}
        server.private, server.fetched = {"me/public": False}, set()
        server.repos["me/public"] = {"config.json": b"{}", "model.safetensors": b"large"}
        server.repos["me/published"] = {"run_config.json": b"{}", "mle/stale.json": b"{}", "notes.md": b"mine"}
        threading.Thread(target=server.serve_forever, daemon=True).start()
        env = {
            "HF_ENDPOINT": server.url,
            "HF_HOME": str(folder / "home"),
            "HF_HUB_DISABLE_XET": "1",
            "HF_TOKEN": "hf_x",
        }

        def python(*arguments, executable=sys.executable):
            result = subprocess.run(
                [executable, "-c", *arguments], env=os.environ | env, cwd=folder, capture_output=True
            )
            assert result.returncode == 0, result.stderr.decode()[-3000:]
            return json.loads(result.stdout.splitlines()[-1])

        server.python, server.folder = python, folder
        server.samples, server.refusals = python(PUSH, str(folder / "run"))
        yield server
        server.shutdown()


def test_a_pushed_run_samples_as_the_local_one_without_its_filters(hub, gan):
    assert hub.samples == gan.sample(5, raw=True, seed=0)[:]


def test_a_push_is_private_unless_it_says_otherwise(hub):
    assert hub.private == {
        "me/run": True,
        "me/judge": True,
        "me/trainer": True,
        "me/published": False,
        "me/public": False,
    }
    assert "from_pretrained('me/run')" in hub.repos["me/run"]["README.md"].decode()
    assert {"notes.md", "mle/config.json"} <= hub.repos["me/published"].keys() and "mle/stale.json" not in hub.repos[
        "me/published"
    ]


def test_what_would_leak_or_ruin_a_repository_is_refused(hub):
    causes = ["is public", "holds a whole run", "holds a model that is no run", "not a finished run", "mean revision"]
    assert all(cause in refusal for cause, refusal in zip(causes, hub.refusals, strict=True))
    assert "me/public" not in hub.commits and not any("me/public" in p and "safetensors" in p for p in hub.fetched)


def test_the_trainer_takes_a_commit_message_first_and_honours_its_revision(hub):
    assert hub.commits["me/trainer"] == ("next", "v2")


def test_nothing_private_is_uploaded(hub, reviews):
    assert {"README.md", "mle/model.safetensors", "discriminator/tokenizer.json"} <= hub.repos["me/run"].keys()
    assert "discriminator/model.safetensors" in hub.repos["me/trainer"]
    for name, content in (item for files in hub.repos.values() for item in files.items()):
        assert name.endswith((".json", ".safetensors", ".py", ".md")) and not re.search("fingerprint|report", name)
        assert not any(text.encode() in content for text in ("top secret", str(hub.folder.parent), *reviews["review"]))


def test_pipelines_and_the_cards_code_work_without_the_package(hub, gan):
    blocks = re.findall(r"```+python\n(.*?)```", hub.repos["me/run"]["README.md"].decode(), re.DOTALL)
    (pasted,) = (block for block in blocks if "hf_seqgan" not in block)
    texts, scores = hub.python(USE, pasted, executable=os.environ.get("HF_SEQGAN_BARE_PYTHON", sys.executable))
    assert sum(bool(re.search("the salad was (awful|cold|stale)", text)) for text in texts) > 15
    assert scores["real"] == pytest.approx(gan.score(["Today the soup was cold."])[0], abs=1e-5)

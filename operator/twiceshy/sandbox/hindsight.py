"""Hindsight with a local embedder and no LLM."""

from twiceshy.sandbox.install import EMBEDDING_MODEL
from twiceshy.sandbox.processes import LOOPBACK, answers, free_port
from twiceshy.sandbox.site import Site


def start_hindsight(site: Site, database_url: str, overrides: dict[str, str] | None = None) -> str:
    """Start the server without waiting for it, and return its URL."""
    port, model = free_port(), site.programs.embedding_model
    settings = {
        "HOST": LOOPBACK,
        "PORT": str(port),
        "DATABASE_URL": database_url,
        "LLM_PROVIDER": "none",
        "EMBEDDINGS_PROVIDER": "onnx",
        "EMBEDDINGS_ONNX_MODEL_ID": EMBEDDING_MODEL,
        "EMBEDDINGS_ONNX_MODEL_PATH": str(model / "onnx" / "model.onnx"),
        "EMBEDDINGS_ONNX_TOKENIZER_NAME_OR_PATH": str(model),
        "EMBEDDINGS_ONNX_QUERY_PREFIX": "",
        "EMBEDDINGS_ONNX_PASSAGE_PREFIX": "",
        "RERANKER_PROVIDER": "rrf",
        "MCP_ENABLED": "false",
        "WORKER_ID": "sandbox",
        "LOG_LEVEL": "warning",
        **(overrides or {}),
    }
    env = {f"HINDSIGHT_API_{name}": value for name, value in settings.items()}
    # Without these it calls out at start-up.
    env |= {"LITELLM_LOCAL_MODEL_COST_MAP": "True", "FASTMCP_CHECK_FOR_UPDATES": "off", "HF_HUB_OFFLINE": "1"}
    # It loads the nearest .env above its working folder, over everything set here. Let that be an empty one.
    (site.folder / ".env").touch()
    url = f"http://{LOOPBACK}:{port}"
    site.start("hindsight", [site.programs.hindsight], lambda: answers(f"{url}/health"), env=env)
    return url

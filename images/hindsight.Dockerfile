# Hindsight as the tests run it: the same pins, and the embedder that the match threshold is set for. It calls nothing out.
ARG BASE=python:3.11-slim

FROM ${BASE} AS build
COPY operator/twiceshy/sandbox/hindsight-requirements.txt /requirements.txt
RUN python -m venv /opt/hindsight && /opt/hindsight/bin/pip install --no-cache-dir uv \
 && /opt/hindsight/bin/uv pip install --no-cache --compile-bytecode --python /opt/hindsight --requirement /requirements.txt \
 && /opt/hindsight/bin/pip uninstall --yes uv pip
RUN /opt/hindsight/bin/python -c "import huggingface_hub as hub; hub.snapshot_download( \
    'Xenova/all-MiniLM-L6-v2', local_dir='/opt/hindsight/model', allow_patterns=['onnx/model.onnx', '*.json', 'vocab.txt'])" \
 && chmod -R a+rX /opt/hindsight/model

FROM ${BASE}
COPY --from=build /opt/hindsight /opt/hindsight
ENV HINDSIGHT_API_EMBEDDINGS_PROVIDER=onnx \
    HINDSIGHT_API_EMBEDDINGS_ONNX_MODEL_ID=Xenova/all-MiniLM-L6-v2 \
    HINDSIGHT_API_EMBEDDINGS_ONNX_MODEL_PATH=/opt/hindsight/model/onnx/model.onnx \
    HINDSIGHT_API_EMBEDDINGS_ONNX_TOKENIZER_NAME_OR_PATH=/opt/hindsight/model \
    HINDSIGHT_API_EMBEDDINGS_ONNX_QUERY_PREFIX="" \
    HINDSIGHT_API_EMBEDDINGS_ONNX_PASSAGE_PREFIX="" \
    LITELLM_LOCAL_MODEL_COST_MAP=True \
    FASTMCP_CHECK_FOR_UPDATES=off \
    HF_HUB_OFFLINE=1
USER 65532:65532
ENTRYPOINT ["/opt/hindsight/bin/hindsight-api"]

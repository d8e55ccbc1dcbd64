# The KDD Cup Data Agents container. See docs/competition.md.
FROM python:3.11-slim

ENV HARNESS_CONFIG=/app/container/competition.toml \
    HARNESS_CACHE=/cache \
    HF_HOME=/cache/hub \
    PYTHONUNBUFFERED=1

WORKDIR /app
COPY . .
RUN pip install --no-cache-dir --constraint constraints.txt ".[video]"

# The language model is the organisers', so only the embedding and speech models are fetched.
RUN harness doctor --download --model manual && chmod -R a+rwX /cache
ENV HF_HUB_OFFLINE=1

ENTRYPOINT ["/app/container/entrypoint"]

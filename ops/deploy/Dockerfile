# From the repository's root: docker build --file ops/deploy/Dockerfile --tag donewhen .
# This file has never been built: the project's tests have no Docker engine.
FROM python:3.11-slim

COPY pyproject.toml constraints.txt README.md /source/
COPY donewhen /source/donewhen
RUN pip install --no-cache-dir --constraint /source/constraints.txt '/source[server,openai]' \
    && useradd --create-home donewhen \
    && install --directory --owner donewhen --mode 700 /data

USER donewhen
ENV DONEWHEN_HOME=/data
VOLUME /data
EXPOSE 7878
HEALTHCHECK CMD ["python", "-c", "import urllib.request as u; u.urlopen('http://127.0.0.1:7878/healthz')"]
ENTRYPOINT ["donewhen"]
CMD ["serve", "--host", "0.0.0.0"]

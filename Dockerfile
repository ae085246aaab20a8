FROM python:3.12-slim-bookworm AS build
WORKDIR /src
ENV UV_PROJECT_ENVIRONMENT=/opt/loamlight UV_PYTHON_DOWNLOADS=never UV_NO_CACHE=1
RUN python -m pip install --no-cache-dir uv==0.14.0
# Dependencies first, so that a change of the code does not install them again.
COPY pyproject.toml uv.lock ./
RUN uv sync --locked --no-dev --no-install-project
COPY README.md ./
COPY app app
COPY migrations migrations
RUN uv sync --locked --no-dev --no-editable

FROM python:3.12-slim-bookworm
RUN useradd --no-create-home --uid 10001 loamlight \
    && install -d -o loamlight -g loamlight /data /data/models_store
COPY --from=build /opt/loamlight /opt/loamlight
ENV PATH="/opt/loamlight/bin:$PATH" LOAMLIGHT_DATA_DIR=/data
USER 10001
VOLUME /data
EXPOSE 8000
HEALTHCHECK --start-period=60s \
    CMD ["python", "-c", "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/health', timeout=5)"]
ENTRYPOINT ["loamlight"]
CMD ["serve", "--host", "0.0.0.0"]

# Airflow with crawlround, Java and Tika. The tag's version is the one that requirements.txt pins.
FROM apache/airflow:slim-3.3.2-python3.11

USER 0
COPY scripts/system_packages.sh /opt/crawlround/scripts/
RUN /opt/crawlround/scripts/system_packages.sh java=default-jre-headless ps=procps chromium=chromium \
    /usr/lib/chromium/chrome-sandbox=chromium-sandbox tesseract=tesseract-ocr \
    && rm -rf /var/lib/apt/lists/*

COPY pyproject.toml README.md NOTICE requirements.txt /opt/crawlround/
COPY scripts/install.sh scripts/class_archive.py scripts/build_hook.py /opt/crawlround/scripts/
COPY plugins/crawlround /opt/crawlround/plugins/crawlround

# The base image's user, airflow.
USER 50000
# The image may be run under any user id in the group root, so Tika goes where that group can read it.
RUN PIP_NO_CACHE_DIR=1 /opt/crawlround/scripts/install.sh python /opt/crawlround \
    && chmod -R g+rwX /home/airflow/.cache/crawlround

COPY --chown=airflow:root dags /opt/airflow/dags
COPY --chown=airflow:root include /opt/airflow/include
# Docker's defaults refuse the namespaces that Chromium's sandbox needs. Where they are allowed, it is still used.
ENV CRAWLROUND_BROWSER_SANDBOX=optional
# Crawls without a `store` of their own go here. Mount a volume that every worker and the API server share.
ENV CRAWLROUND_HOME=/opt/airflow/crawlround
RUN mkdir -m 775 "$CRAWLROUND_HOME"

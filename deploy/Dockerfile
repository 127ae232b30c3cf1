# Runs a site. Its context is the repository's root; docs/install.md has the steps.
FROM python:3.14-slim AS base

FROM base AS build
# Extras to add, with commas between them.
ARG EXTRAS=""
WORKDIR /build
COPY LICENSE README.md constraints.txt pyproject.toml ./
COPY src src
RUN python -m venv /opt/wardsight \
    && /opt/wardsight/bin/pip install --no-cache-dir -c constraints.txt ".${EXTRAS:+[$EXTRAS]}"

FROM base
RUN useradd --uid 10001 --user-group --home-dir /var/cache/wardsight --no-create-home wardsight \
    && install -d -o wardsight -g wardsight -m 0700 /var/lib/wardsight /var/cache/wardsight
COPY --from=build /opt/wardsight /opt/wardsight
COPY deploy/entrypoint.sh deploy/healthcheck.py /opt/wardsight/
ENV PATH=/opt/wardsight/bin:$PATH WARDSIGHT_CACHE=/var/cache/wardsight
USER 10001:10001
WORKDIR /var/lib/wardsight
VOLUME ["/var/lib/wardsight", "/var/cache/wardsight"]
EXPOSE 8470
# A site with cameras answers only once it has its weights, which a first start downloads.
HEALTHCHECK --interval=30s --timeout=15s --start-period=30m CMD ["python", "/opt/wardsight/healthcheck.py"]
ENTRYPOINT ["sh", "/opt/wardsight/entrypoint.sh"]
CMD ["wardsight", "serve", "site.toml"]

FROM python:3.13-slim AS build
# For voice notes: [voice]
ARG EXTRAS=
COPY . /source
RUN python -m venv /opt/secretary \
    && /opt/secretary/bin/pip install --no-cache-dir --constraint /source/constraints.txt "/source${EXTRAS}"

FROM python:3.13-slim
RUN useradd --uid 10001 --home-dir /data --shell /usr/sbin/nologin secretary \
    && install --directory --owner secretary --mode 700 /data
COPY --from=build /opt/secretary /opt/secretary
ENV PATH=/opt/secretary/bin:$PATH
USER 10001
# It reads .env, and keeps workspace/, in this folder.
WORKDIR /data
VOLUME /data
ENTRYPOINT ["secretary"]
CMD ["run"]

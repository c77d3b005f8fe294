FROM python:3.11-slim AS build
WORKDIR /source
COPY . .
RUN python -m venv /opt/rawnind && /opt/rawnind/bin/pip install --no-cache-dir --constraint requirements.txt .

FROM python:3.11-slim
COPY --from=build /opt/rawnind /opt/rawnind
RUN useradd --create-home --uid 1000 rawnind && install --directory --owner rawnind --mode 700 /data
USER rawnind
# numba cannot write its cache beside the installed code, and on the volume it outlasts the container.
ENV PATH=/opt/rawnind/bin:$PATH PYTHONUNBUFFERED=1 RAWNIND_DATA=/data NUMBA_CACHE_DIR=/data/numba
VOLUME /data
EXPOSE 8000
CMD ["rawnind", "serve", "--host", "0.0.0.0"]

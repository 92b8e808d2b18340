ARG BASE=docker.io/library/node:24-bookworm-slim

FROM ${BASE} AS render
COPY greeting.txt /
RUN sed 's/WORD/Hello/' /greeting.txt > /rendered.txt

FROM ${BASE}
WORKDIR /srv
COPY --from=render /rendered.txt greeting.txt
COPY server.js .
EXPOSE 3000
CMD ["node", "server.js"]

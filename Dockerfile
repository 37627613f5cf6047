# An image for `kozo run --on k8s --image`: sh, awk, Perl and Python for the scripts, and kozo itself. A pod that has
# the submitter's very program need not be sent it, so the program is copied and not built here:
#
#   docker build -t REGISTRY/kozo -f Dockerfile FOLDER
#
# FOLDER holds the Linux program `kozo`, as a release archive does. On a Mac, add --build-arg PROGRAM=kozo-linux-amd64
# and --platform linux/amd64.
FROM python:3.13-slim
ARG PROGRAM=kozo
COPY --chmod=755 ${PROGRAM} /usr/local/bin/kozo
USER 65534:65534
CMD ["kozo", "--help"]

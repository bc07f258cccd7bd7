# scripts/make-image builds the same image without a container engine.

FROM debian:12 AS build
WORKDIR /source
COPY scripts/install-packages scripts/packages.txt scripts/
RUN scripts/install-packages build
COPY . .
RUN make && scripts/stage-image build /image

FROM scratch
COPY --from=build /image /
LABEL org.opencontainers.image.title=ccmigrate org.opencontainers.image.licenses=Apache-2.0
USER 65532:65532
ENV PATH=/usr/bin
EXPOSE 9577
ENTRYPOINT ["/usr/bin/ccmigrate"]
CMD ["run"]

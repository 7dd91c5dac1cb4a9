ARG NODE_IMAGE=docker.io/library/node:24-alpine

# The build is plain JavaScript, so it runs once on the builder's own platform, whatever the target's.
FROM --platform=$BUILDPLATFORM $NODE_IMAGE AS build
WORKDIR /source
COPY package.json package-lock.json .npmrc ./
RUN npm ci --ignore-scripts
COPY . .
RUN npm run build

# Every library is bundled, so the image needs no node_modules.
FROM $NODE_IMAGE
COPY package.json LICENSE /app/
COPY --from=build /source/dist /app/dist
USER 65532:65532
EXPOSE 8080
# Node 24 would let its young generation grow to eight times this, which costs much memory and saves no time.
ENTRYPOINT ["node", "--max-semi-space-size=8", "--", "/app/dist/taskwarden.cjs"]
CMD ["controller", "--listen", ":8080"]

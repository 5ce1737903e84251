name: secretary

services:
  secretary:
    build:
      context: ../..
      dockerfile: scripts/deploy/Dockerfile
    restart: unless-stopped
    init: true
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    tmpfs: [/tmp]
    volumes: ["data:/data"]
    logging:
      options: {max-size: 10m, max-file: "3"}

volumes:
  data:

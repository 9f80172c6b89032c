# Here, so that `docker compose up` works in this folder and reads its `.env`.
name: sportello
include:
  - deploy/docker-compose.yml

"""Download a pinned model's weights into the cache, where they are then loaded with no network."""

import logging
from collections.abc import Sequence

from huggingface_hub import hf_hub_download
from huggingface_hub.errors import HfHubHTTPError, LocalEntryNotFoundError, RemoteEntryNotFoundError

from inference.errors import ModelError, summary
from inference.local import adapters
from inference.local.checkpoints import WEIGHT_FILES, Checkpoint, explain_hub_error

log = logging.getLogger("genlake")


def download_weights(checkpoint: Checkpoint) -> None:
    """Fetch those of a checkpoint's weights, and of any adapter's, that this machine lacks."""
    if base := checkpoint.base:
        if not any((checkpoint.folder / name).is_file() for name in adapters.WEIGHTS):
            _download_first(checkpoint, adapters.WEIGHTS)
        download_weights(base)
    elif not checkpoint.has_weights:
        _download_first(checkpoint, WEIGHT_FILES)


def _download_first(checkpoint: Checkpoint, names: Sequence[str]) -> None:
    """Fetch the first of these files that the Hub has, whole or in its shards."""
    if not checkpoint.commit:
        raise ModelError(f"its weights are not in {checkpoint.folder}")
    log.info("Downloading the weights of %s", checkpoint.id)
    for name in names:
        shards = checkpoint.shards(name)
        try:
            for shard in shards:
                hf_hub_download(checkpoint.id, shard, revision=checkpoint.commit)
        except RemoteEntryNotFoundError:
            continue
        except (HfHubHTTPError, LocalEntryNotFoundError) as error:
            raise explain_hub_error(error, checkpoint.id, checkpoint.commit) from None
        except Exception as error:  # a full disk, or any of the HTTP library's errors
            raise ModelError(f"its weights cannot be downloaded: {summary(error)}") from None
        return
    raise ModelError(f"the Hugging Face Hub has no {names[0]} for it")

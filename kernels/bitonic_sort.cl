// One layer of the sorting network. Each item orders a pair of keys that lie `distance` apart. Runs of
// `length` keys go up and down in turn, so that two of them make one bitonic run for the next merge.
__kernel void order_pairs(__global uint* keys, uint length, uint distance) {
  const size_t pair = get_global_id(0);
  const size_t low = pair / distance * 2 * distance + pair % distance;
  const size_t high = low + distance;
  const bool ascending = low / length % 2 == 0;
  const uint smaller = min(keys[low], keys[high]);
  const uint larger = max(keys[low], keys[high]);
  keys[low] = ascending ? smaller : larger;
  keys[high] = ascending ? larger : smaller;
}

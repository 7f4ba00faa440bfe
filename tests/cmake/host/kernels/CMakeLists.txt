# The targets are another folder's.
foreach(target IN ITEMS static_waves object_waves shared_waves)
  kiln_embed(${target} wave.cl HOST_OPTIONS "" "-DGAIN=10 -DBIAS=1" HOST_LEVELS baseline)
endforeach()

# Orbbec. Some models count in less than a millimetre: set depth_scale to match.
/**:
  ros__parameters:
    depth_topic: camera/depth/image_raw
    color_topic: camera/color/image_raw

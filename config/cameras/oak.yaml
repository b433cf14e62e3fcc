# Luxonis OAK.
/**:
  ros__parameters:
    depth_topic: oak/stereo/image_raw
    color_topic: oak/rgb/image_raw

# RealSense with align_depth.enable on.
/**:
  ros__parameters:
    depth_topic: camera/camera/aligned_depth_to_color/image_raw
    color_topic: camera/camera/color/image_raw
    color_registered: true

# Hello Robot Stretch. Its camera lies on its side, so up comes from TF.
/**:
  ros__parameters:
    depth_topic: camera/aligned_depth_to_color/image_raw
    color_topic: camera/color/image_raw
    color_registered: true
    fixed_frame: base_link

# openni2_camera, and the bags that 'support-surfaces bag' writes.
/**:
  ros__parameters:
    depth_topic: camera/depth/image_raw
    color_topic: camera/rgb/image_raw

# openni2_camera with depth_registration on.
/**:
  ros__parameters:
    depth_topic: camera/depth_registered/image_raw
    color_topic: camera/rgb/image_raw
    color_registered: true
